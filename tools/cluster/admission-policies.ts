/**
 * The stand-ins and the tests refuse writes with ValidatingAdmissionPolicies. Before Kubernetes 1.30
 * those are a beta API that is off, so the local cluster turns it on. The operator uses only `v1`.
 */
import { isKubernetesAtLeast } from '../setup/toolchain.js';

export const SERVES_STABLE_POLICIES = isKubernetesAtLeast(30);

export const POLICY_API_VERSION = `admissionregistration.k8s.io/${SERVES_STABLE_POLICIES ? 'v1' : 'v1beta1'}`;

export const POLICY_FLAGS: Readonly<Record<string, string>> = SERVES_STABLE_POLICIES
  ? {}
  : {
      'feature-gates': 'ValidatingAdmissionPolicy=true',
      'runtime-config': `${POLICY_API_VERSION}=true`,
    };
