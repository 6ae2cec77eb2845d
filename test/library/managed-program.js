// A Pulumi program with the Glance that its config describes, on a provider of its own.
import { Provider } from '@pulumi/kubernetes';
import { Config } from '@pulumi/pulumi';
import { Glance } from 'glance-operator/pulumi';

const config = new Config();
const [args, options = {}] = [config.requireObject('args'), config.getObject('provider')];
new Glance('glance', args, { providers: [new Provider('own', options)] });
