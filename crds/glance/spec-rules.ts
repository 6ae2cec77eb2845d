/** The admission rules that compare several top-level fields of a Glance's spec. */
import { drainSeconds } from '../common/pods.js';
import { forbidden, invalid, transition, warning, type Rule } from '../schema/rules.js';
import { isRelease } from '../values/release.js';
import { FIRST_UWSGI_RELEASE, launchMode } from './api-server.js';
import { DB_PURGE_DEFAULTS } from './defaults.js';
import { CACHE_FILTER_NAME } from './identity.js';
import type { GlanceSpec } from './spec.js';

const immutableTarget = transition<GlanceSpec>({
  cel:
    'has(self.targetClusterRef) ? has(oldSelf.targetClusterRef) &&' +
    ' self.targetClusterRef.name == oldSelf.targetClusterRef.name : !has(oldSelf.targetClusterRef)',
  message: 'targetClusterRef is immutable, since the children would stay behind on the old cluster',
  at: ['targetClusterRef'],
  reads: [['targetClusterRef']],
  holds: (self, oldSelf) => self.targetClusterRef?.name === oldSelf.targetClusterRef?.name,
});

export const harakiriWithinDrain: Rule<Pick<GlanceSpec, 'apiServer' | 'deployment'>> = {
  reads: [
    ['apiServer'],
    ['deployment', 'terminationGracePeriodSeconds'],
    ['deployment', 'preStopSleepSeconds'],
  ],
  *check({ apiServer, deployment }) {
    const drain = drainSeconds(deployment);
    if ((apiServer?.uwsgi?.harakiri ?? -Infinity) >= drain) {
      yield invalid(
        ['apiServer', 'uwsgi', 'harakiri'],
        `must be less than terminationGracePeriodSeconds minus preStopSleepSeconds (${drain})`,
      );
    }
  },
};

const unusedServerSetting: Rule<GlanceSpec> = {
  reads: [['apiServer'], ['openStackRelease']],
  *check(spec) {
    const { apiServer, openStackRelease: release } = spec;
    if (!isRelease(release)) return;
    const [inert, server] =
      launchMode(spec) === 'uwsgi'
        ? (['workers', `uWSGI serves from ${FIRST_UWSGI_RELEASE}, and with spec.tls`] as const)
        : (['uwsgi', `eventlet serves before ${FIRST_UWSGI_RELEASE}`] as const);
    if (apiServer?.[inert] !== undefined) {
      yield warning(['apiServer', inert], `has no effect (is inert) in ${release}: ${server}`);
    }
  },
};

export const maxReplicasCoversReplicas: Rule<Pick<GlanceSpec, 'autoscaling' | 'deployment'>> = {
  reads: [['autoscaling'], ['deployment', 'replicas']],
  *check({ autoscaling, deployment: { replicas } }) {
    if (
      autoscaling &&
      autoscaling.minReplicas === undefined &&
      autoscaling.maxReplicas < replicas
    ) {
      yield invalid(
        ['autoscaling', 'maxReplicas'],
        `must be at least deployment.replicas (${replicas}), which is the minimum while minReplicas is unset`,
      );
    }
  },
};

export const boundedDecompression: Rule<Pick<GlanceSpec, 'importPlugins' | 'staging'>> = {
  reads: [['importPlugins', 'decompression'], ['staging']],
  *check({ importPlugins, staging }) {
    if (importPlugins?.decompression && staging?.sizeLimit === undefined && !staging?.unbounded) {
      yield {
        at: ['staging', 'sizeLimit'],
        message:
          'is required with spec.importPlugins.decompression: size it for the largest unpacked image, or set spec.staging.unbounded',
        cause: 'Required',
      };
    }
  },
};

const reservedCacheFilterName: Rule<GlanceSpec> = {
  reads: [['middleware']],
  *check({ middleware = [], imageCache }) {
    for (const [index, { name }] of middleware.entries()) {
      if (imageCache && name === CACHE_FILTER_NAME) {
        yield forbidden(
          ['middleware', index, 'name'],
          `"${name}" is reserved for the filter that spec.imageCache adds`,
        );
      }
    }
  },
};

const shorterRetention: Rule<GlanceSpec> = {
  reads: [['dbPurge']],
  *check(self, { previous = self }) {
    const days = ({ dbPurge }: GlanceSpec): number =>
      dbPurge?.retentionDays ?? DB_PURGE_DEFAULTS.retentionDays;
    if (days(self) < days(previous)) {
      yield warning(
        ['dbPurge', 'retentionDays'],
        `is reduced from ${days(previous)} to ${days(self)}: the next purge removes the rows in between for good`,
      );
    }
  },
};

export const specRules: Rule<GlanceSpec>[] = [
  immutableTarget,
  harakiriWithinDrain,
  unusedServerSetting,
  maxReplicasCoversReplicas,
  boundedDecompression,
  reservedCacheFilterName,
  shorterRetention,
];
