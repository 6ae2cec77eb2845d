// eslint-disable-next-line no-restricted-imports -- The file is part of this package, not an input.
import { readFileSync } from 'node:fs';
import type { Construct } from 'constructs';
import { METRICS_FILTER_NAME, type MetricsSpec } from '../../../crds/glance/index.js';
import { API_METRICS_PORT } from '../../install/names.js';
import { paths } from '../paths.js';
import { Feature } from './base.js';

const MODULE = 'request_metrics';
const FILE = `${MODULE}.py`;
const SOURCE = readFileSync(new URL(FILE, import.meta.url), 'utf8');

export type RequestMetricsProps = MetricsSpec;

/** Serves the API's request rate, errors and latency to Prometheus, on a port that no Service has. */
export class RequestMetrics extends Feature<RequestMetricsProps> {
  readonly files = { [FILE]: SOURCE };
  readonly ports = [API_METRICS_PORT];
  readonly filter = { name: METRICS_FILTER_NAME, factory: `${MODULE}:filter_factory`, first: true };

  /** This is not a sidecar, because a sidecar that failed would take the pod out of its Service. */
  readonly beforeStart = `python3 -I -S ${paths.config}${FILE} ${API_METRICS_PORT.containerPort} &`;

  constructor(scope: Construct, id: string, props: RequestMetricsProps = {}) {
    super(scope, id, 'metrics', props);
  }
}
