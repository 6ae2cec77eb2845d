// A cache, scratch space, image conversion and a purge for a Glance Deployment of your own.
// The Secret glance-etc holds your config files, and glance-db the database's URL.
import { App, Chart, Size } from 'cdk8s';
import { Deployment, Secret, Volume } from 'cdk8s-plus-28';
import { DbPurge, ImageCache, ImportPlugins, ScratchVolumes } from 'glance-operator';

const app = new App();
const chart = new Chart(app, 'own', { namespace: process.env.NAMESPACE ?? 'openstack' });
const image = { repository: 'registry.example.com/glance', tag: '2026.1' };

const deployment = new Deployment(chart, 'api', { metadata: { name: 'glance' } });
const api = deployment.addContainer({
  image: `${image.repository}:${image.tag}`,
  command: ['uwsgi', '--ini', '/etc/glance/uwsgi.ini'],
  portNumber: 9292,
  securityContext: { user: 42424, group: 42424 },
});
const files = Secret.fromSecretName(chart, 'files', 'glance-etc');
api.mount('/etc/glance', Volume.fromSecret(chart, 'etc', files));

new ImageCache(chart, 'cache', { sizeLimit: Size.gibibytes(50) }).attachTo(deployment);
new ScratchVolumes(chart, 'scratch', { sizeLimit: Size.gibibytes(20) }).attachTo(deployment);
new ImportPlugins(chart, 'plugins', { conversion: { outputFormat: 'raw' } }).attachTo(deployment);

new DbPurge(chart, 'purge', {
  metadata: { name: 'glance' },
  image,
  connection: { name: 'glance-db', key: 'url' },
  retentionDays: 7,
});

app.synth();
