import * as z from 'zod';
import { autoscaling } from '../common/autoscaling.js';
import { cache } from '../common/cache.js';
import { extraConfig, middleware, plugins, policyOverrides } from '../common/config.js';
import { database } from '../common/database.js';
import { gateway, networkPolicy } from '../common/exposure.js';
import { image } from '../common/image.js';
import { keystoneUrl, serviceUser } from '../common/keystone.js';
import { logging } from '../common/logging.js';
import { deployment, jobs } from '../common/pods.js';
import { caBundleSecretRef, secretStoreRef, targetClusterRef } from '../common/references.js';
import { webhookDefault } from '../schema/defaults.js';
import { line, text } from '../schema/fields.js';
import { RELEASE_PATTERN } from '../values/release.js';
import { apiServer } from './api-server.js';
import { dbPurge, imageCache, staging } from './housekeeping.js';
import { importFiltering } from './import-filtering.js';
import { importPlugins } from './import-plugins.js';

const DEFAULT_RESOURCES = {
  requests: { cpu: '100m', memory: '512Mi' },
  limits: { cpu: '500m', memory: '1Gi' },
};

/** The fields of a Glance. The rules between them are in `spec-rules.ts`. */
export const specFields = z.object({
  openStackRelease: text
    .regex(RELEASE_PATTERN, 'must be a year followed by .1 or .2, such as "2026.1"')
    .describe(
      'The release in the image, in quotes. It chooses the server and the option catalog; setting the next release upgrades the database.',
    ),
  image: image.describe('An image with Glance and uWSGI.'),
  database: database.describe('The MariaDB or MySQL database.'),
  cache: cache.describe('The Memcached that holds validated Keystone tokens.'),
  keystoneEndpoint: keystoneUrl.describe('The URL at which the pods reach Keystone.'),
  keystonePublicEndpoint: keystoneUrl
    .optional()
    .describe('The Keystone URL that a 401 response gives clients; `keystoneEndpoint` if unset.'),
  serviceUser: serviceUser('glance').describe('The Keystone account that validates tokens.'),
  region: line.optional().describe("The region in Keystone's catalog."),
  caBundleSecretRef: caBundleSecretRef
    .optional()
    .describe('A private CA to trust for Keystone, S3 and imports.'),
  deployment: webhookDefault(deployment(DEFAULT_RESOURCES), {}).describe('The API pods.'),
  jobs: jobs.optional().describe('The pods of migrations and of the purge.'),
  apiServer: apiServer.optional().describe('The server process in each pod.'),
  autoscaling: autoscaling.optional().describe('Adds a HorizontalPodAutoscaler.'),
  gateway: gateway.optional().describe('Adds an HTTPRoute that exposes the API.'),
  networkPolicy: networkPolicy
    .optional()
    .describe('Adds a NetworkPolicy that admits only the listed sources, and limits egress.'),
  importFiltering: importFiltering
    .optional()
    .describe('The URLs that a `web-download` import may fetch.'),
  importPlugins: importPlugins
    .optional()
    .describe('Steps of a `web-download` import. They run in the order listed here.'),
  staging: staging.optional().describe("The scratch space for imports, on the node's disk."),
  imageCache: imageCache
    .optional()
    .describe('Makes each pod keep the images that it served; `{}` turns it on.'),
  dbPurge: dbPurge.optional().describe('The CronJob that removes deleted rows. It always exists.'),
  logging: webhookDefault(logging, {}).describe("Glance's logs."),
  policyOverrides: policyOverrides.optional().describe("Rules over Glance's default policy."),
  middleware: middleware.optional().describe('More filters for the paste pipeline.'),
  plugins: plugins
    .optional()
    .describe("Config sections for code that Glance does not ship. The operator's options win."),
  extraConfig: extraConfig
    .optional()
    .describe(
      "Options of `glance-api.conf` by section, written verbatim over the operator's. Names are checked against the release's catalog; values are text.",
    ),
  secretStoreRef: secretStoreRef
    .optional()
    .describe(
      'An External Secrets store that must be ready. If unset, `openbao-cluster-store` must be, where it exists.',
    ),
  targetClusterRef: targetClusterRef
    .optional()
    .describe('A registered cluster that holds the children and their Secrets. Immutable.'),
});

/** A spec after the defaults of the schema and of the webhook. */
export type GlanceSpec = z.output<typeof specFields>;

/** A spec as a user writes it. */
export type GlanceSpecInput = z.input<typeof specFields>;
