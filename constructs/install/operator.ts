import { Construct } from 'constructs';
import { LastingObjects } from './lasting.js';
import { RuntimeObjects } from './runtime.js';
import { type GlanceOperatorProps, settingsOf } from './settings.js';

/**
 * Installs the operator: its namespace, CRDs, RBAC, webhooks and pods.
 * @throws SettingsError
 */
export class GlanceOperator extends Construct {
  /** The namespace and the CRDs. Deleting a CRD would delete every resource of its kind. */
  readonly lasting: Construct;
  /** Everything else, which can be removed and installed again while every Glance keeps serving. */
  readonly runtime: Construct;

  constructor(scope: Construct, id: string, props: GlanceOperatorProps) {
    super(scope, id);
    const settings = settingsOf(props);
    this.lasting = new LastingObjects(this, 'Lasting', settings);
    this.runtime = new RuntimeObjects(this, 'Runtime', settings);
    this.runtime.node.addDependency(this.lasting);
  }
}
