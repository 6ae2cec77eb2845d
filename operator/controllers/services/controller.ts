/**
 * The controllers of Keystone, Nova and Neutron. They differ only in the description of the service
 * that they are given, and in Keystone's keys.
 */
import { keystone } from '../../../constructs/services/keystone/config.js';
import { neutron } from '../../../constructs/services/neutron/config.js';
import { nova } from '../../../constructs/services/nova/config.js';
import type { Service } from '../../../constructs/services/service.js';
import { kinds } from '../../../crds/kinds.js';
import { idOf, type KubeObject } from '../../../crds/object.js';
import {
  type CommonSpec,
  type ServiceResource,
  servicesFamily,
} from '../../../crds/services/index.js';
import {
  type ConditionUpdate,
  type Controller,
  type ControllerContext,
  type DeletionPlan,
  ensureCleanupPolicy,
  falseCondition,
  invalidSpec,
  isOfKind,
  type Plan,
  RECONCILED,
} from '../../sdk/index.js';
import { observeDefinition } from './definition.js';
import { type Observation, observe } from './observe.js';
import { conditions, MISSING_INPUT_REASONS } from './plan-builder.js';
import { plan } from './plan.js';

const FINALIZER = 'glance-operator/service';

/** A resource that cannot be acted on. */
interface Refused {
  readonly refusal: ConditionUpdate;
  readonly children: readonly KubeObject[];
}

export function serviceControllers(context: ControllerContext): Controller[] {
  return [
    controllerOf(keystone, context, [conditions.keys, conditions.bootstrap]),
    controllerOf(nova, context, [conditions.nodes, conditions.dataMigration]),
    controllerOf(neutron, context, [conditions.nodes]),
  ];
}

function controllerOf<Spec extends CommonSpec>(
  service: Service<Spec>,
  settings: ControllerContext,
  ownConditions: readonly string[],
): Controller<ServiceResource<Spec>, Observation | Refused> {
  const kind = service.kinds.served;
  const { secrets, dependencies, database, deployments } = conditions;
  const readiness: readonly string[] = [
    secrets,
    dependencies,
    database,
    deployments,
    ...ownConditions,
  ];
  return {
    // The loop would call a spec invalid if it is only being read through another project's CRD.
    kind: {
      ...kind,
      admit: (stored) => ({
        resource: stored as ServiceResource<Spec>,
        violations: [],
        warnings: [],
      }),
    },
    component: `${service.name}-controller`,
    readiness: Object.values(conditions).filter((type) => readiness.includes(type)),
    missingInputReasons: MISSING_INPUT_REASONS,
    ownership: {
      owns: servicesFamily.owns,
      fieldManager: 'glance-operator',
      finalizers: () => [FINALIZER],
      planDeletion: (_resource, children) => planDeletion(children),
    },
    async observe(stored, context) {
      const reader = await context.cluster(undefined);
      const children = context.children.all;
      const problem = await observeDefinition(kind, stored, context);
      if (problem) {
        const refusal = falseCondition(RECONCILED, 'ForeignDefinition', problem);
        return { refusal, children };
      }
      const { resource, violations } = kind.admit(stored, { operation: 'reconcile' });
      if (!resource) return { refusal: invalidSpec(violations), children };
      return observe(service, resource, { reader, context, settings });
    },
    plan: (_stored, observed, now) =>
      'refusal' in observed ? planRefusal(observed) : plan(observed, now),
  };
}

function planRefusal({ refusal, children }: Refused): Plan {
  return {
    conditions: [refusal],
    keep: children.map(idOf),
    finalizers: [],
    gated: true,
  };
}

/** The Databases are written with `cleanupPolicy: Skip`, but someone may have changed that since. */
function planDeletion(children: readonly KubeObject[]): DeletionPlan {
  const [action] = children
    .filter((child) => isOfKind(child, kinds.Database))
    .flatMap((database) => ensureCleanupPolicy(database, 'Skip') ?? []);
  if (!action) return {};
  const message = `the deletion waits to ${action.id}`;
  return {
    blockDeletion: true,
    actions: [action],
    conditions: [falseCondition(conditions.dependencies, 'WaitingForDatabase', message)],
  };
}
