// A Pulumi program with the operator or its resources, whichever its config has.
import { Config, secret } from '@pulumi/pulumi';
import { GlanceOperator, KubeGlance, KubeGlanceBackend } from 'glance-operator/pulumi';

const config = new Config();
const [settings, glance, backend] = ['operator', 'glance', 'backend'].map((key) =>
  config.getObject(key),
);

const env = config.get('secretEnv') && [{ name: 'TOKEN', value: secret(config.get('secretEnv')) }];
export const namespace = settings && new GlanceOperator('operator', { ...settings, env }).namespace;

if (backend) new KubeGlanceBackend('store', backend);
export const endpoint = glance && new KubeGlance('glance', glance).status.endpoint;
