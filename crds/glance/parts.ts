/**
 * The schemas of the library's constructs that can be used without a whole Glance. Each takes its
 * fields from a Glance's spec, so they have the same defaults and rules.
 */
import * as z from 'zod';
import { dnsName } from '../schema/fields.js';
import { withRules } from '../schema/rules.js';
import { dbPurge } from './housekeeping.js';
import { MAX_NAME_LENGTH } from './identity.js';
import { harakiriWithinDrain, maxReplicasCoversReplicas } from './spec-rules.js';
import { specFields } from './spec.js';

const { image, deployment, jobs, openStackRelease, apiServer, autoscaling, service, tls } =
  specFields.shape;

const metadata = z.object({ name: dnsName.max(MAX_NAME_LENGTH), namespace: dnsName.optional() });

const pods = { metadata, image, deployment };

export const jobFields = z.object({ ...pods, jobs });

export const purgeFields = jobFields.extend(dbPurge.shape);

export const apiFields = withRules(
  z.object({ ...pods, openStackRelease, apiServer, autoscaling, service, tls }),
  harakiriWithinDrain,
  maxReplicasCoversReplicas,
);
