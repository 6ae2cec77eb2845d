// An operator that starts with this calls pods at their addresses, as it does when it runs in a pod.
// The stand-in kubelet has no port-forwards.
import { Transport } from '../../../../../dist/operator/kube/transport.js';

Transport.prototype.tunnelTo = () => Promise.resolve(undefined);
