// A whole Glance and no operator: `npx cdk8s synth && kubectl apply -f cdk8s.out`.
import { App, Chart } from 'cdk8s';
import { Secret } from 'cdk8s-plus-28';
import { defineBackend, defineGlance, Glance } from 'glance-operator';

const namespace = process.env.NAMESPACE ?? 'openstack';
const chart = new Chart(new App(), 'glance', { namespace });

// Made-up credentials. Real ones come from your secret manager.
const secrets = {
  'glance-database': { username: 'glance', password: 'example-database-password' },
  'glance-service-user': { password: 'example-keystone-password' },
  'glance-s3': { 'access-key-id': 'example-access-key', 'secret-access-key': 'example-secret-key' },
};

// The pods read this one themselves. The other two are only rendered into Secrets of the Glance.
const serviceUser = new Secret(chart, 'service-user', {
  metadata: { name: 'glance-service-user' },
  stringData: secrets['glance-service-user'],
});

const resource = defineGlance({
  metadata: { name: 'glance', namespace },
  spec: {
    openStackRelease: '2026.1',
    image: { repository: 'registry.example.com/glance', tag: '2026.1' },
    deployment: { replicas: 2 },
    database: {
      host: 'mariadb.example.com',
      database: 'glance',
      secretRef: { name: 'glance-database' },
    },
    cache: { servers: ['memcached.example.com:11211'] },
    keystoneEndpoint: 'https://keystone.example.com/v3',
    serviceUser: { secretRef: { name: serviceUser.name } },
    region: process.env.REGION ?? 'RegionOne',
    imageCache: { sizeLimit: '20Gi' },
    importPlugins: { conversion: { outputFormat: 'raw' } },
  },
});

const store = defineBackend({
  metadata: { name: 'images' },
  spec: {
    glanceRef: { name: 'glance' },
    type: 'S3',
    isDefault: true,
    s3: {
      host: 'https://s3.example.com',
      bucket: 'images',
      credentialsSecretRef: { name: 'glance-s3' },
    },
  },
});

new Glance(chart, 'glance', { resource, backends: [store], sources: { secrets } });

App.of(chart).synth();
