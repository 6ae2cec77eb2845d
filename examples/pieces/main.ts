// An API, then a cache and a purge, piece by piece. No credential passes through this program:
// the three Secrets that it names are made elsewhere.
import { App, Chart } from 'cdk8s';
import {
  DbMigration,
  DbPurge,
  defineBackend,
  defineGlance,
  GlanceApi,
  GlanceConfig,
  ImageCache,
} from 'glance-operator';

const app = new App();
const chart = new Chart(app, 'pieces');

const resource = defineGlance({
  metadata: { name: 'edge', namespace: process.env.NAMESPACE ?? 'openstack' },
  spec: {
    openStackRelease: '2026.1',
    image: { repository: 'registry.example.com/glance', tag: '2026.1' },
    deployment: { replicas: 1 },
    database: { host: 'mariadb.example.com', database: 'edge', secretRef: { name: 'edge-db' } },
    cache: { servers: ['memcached.example.com:11211'] },
    keystoneEndpoint: 'https://keystone.example.com/v3',
    serviceUser: { secretRef: { name: 'edge-service-user' } },
  },
});

const store = defineBackend({
  metadata: { name: 'images' },
  spec: {
    glanceRef: { name: 'edge' },
    type: 'S3',
    isDefault: true,
    s3: {
      host: 'https://s3.example.com',
      bucket: 'edge',
      credentialsSecretRef: { name: 'edge-s3' },
    },
  },
});

// A feature brings its options, paste filter, volume and sidecar along through the config.
const cache = new ImageCache(chart, 'cache', { sizeLimit: '50Gi', maintenanceInterval: '10m' });
const config = new GlanceConfig(chart, 'config', {
  resource,
  backends: [store],
  features: [cache],
});

const workload = { config, connection: { name: 'edge-db', key: 'url' } };

new DbMigration(chart, 'db-sync', workload);
new GlanceApi(chart, 'api', { ...workload, backendsSecret: { name: 'edge-backends' } });
new DbPurge(chart, 'purge', { ...workload, retentionDays: 7, schedule: '@hourly' });

app.synth();
