import type { Annotation } from '../../../../crds/garage/index.js';
import type { AdminApi } from '../admin/api.js';

/** What an operation acts on. Each kind adds what its own operations need. */
export interface Target {
  readonly api: AdminApi;
}

/** A one-time change to Garage that a user requests with an annotation. */
export interface Operation<T extends Target, Value = unknown> {
  /** Its name in `status.lastOperation`. */
  readonly type: string;
  readonly annotation: Annotation<Value>;
  /** A second annotation that changes what the operation does. */
  readonly option?: Annotation;
  /** Whether the value is added to the name, as in `Repair:Tables`. */
  readonly showsValue?: boolean;
  /** Resolves to a sentence that says what was done. @throws RefusalError before any change */
  run(target: T, value: Value): Promise<string>;
}

/** The request is understood, but it is unsafe or pointless in the present state. */
export class RefusalError extends Error {}
