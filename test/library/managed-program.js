// A Pulumi program with a managed database, on a provider of its own.
import { Provider } from '@pulumi/kubernetes';
import { Config } from '@pulumi/pulumi';
import { Glance } from 'glance-operator/pulumi';

const args = new Config().requireObject('args');
new Glance('glance', args, { providers: [new Provider('own', { enableSecretMutable: true })] });
