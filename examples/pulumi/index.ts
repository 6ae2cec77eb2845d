// A Pulumi program with a whole Glance and no operator. It needs the stack config `namespace`,
// and the secrets `databasePassword`, `servicePassword`, `s3AccessKey` and `s3SecretKey`.
import { core } from '@pulumi/kubernetes';
import { Config } from '@pulumi/pulumi';
import { Glance } from 'glance-operator/pulumi';

const config = new Config();
const password = config.requireSecret('servicePassword');

const namespace = new core.v1.Namespace('openstack', {
  metadata: { name: config.require('namespace') },
}).metadata.name;

// The pods read this Secret themselves. The other two are only rendered into Secrets of the Glance.
const serviceUser = new core.v1.Secret('service-user', {
  metadata: { name: 'glance-service-user', namespace },
  stringData: { password },
});

const glance = new Glance('glance', {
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
    serviceUser: { secretRef: { name: serviceUser.metadata.name } },
    region: config.get('region'),
  },
  backends: [
    {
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
    },
  ],
  sources: {
    secrets: {
      'glance-database': { username: 'glance', password: config.requireSecret('databasePassword') },
      'glance-service-user': { password },
      'glance-s3': {
        'access-key-id': config.requireSecret('s3AccessKey'),
        'secret-access-key': config.requireSecret('s3SecretKey'),
      },
    },
  },
});

export const endpoint = glance.endpoint;
