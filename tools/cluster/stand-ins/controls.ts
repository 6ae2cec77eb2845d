/**
 * The objects and annotations through which a test or a user controls and inspects the stand-ins.
 */

/** The key `rules` of this ConfigMap controls the simulated pods in its namespace. */
export const RULES_CONFIG_MAP = 'simulated-pods';

/** A pod with this annotation is left to a kubelet that the test brings itself. */
export const UNSIMULATED_ANNOTATION = 'simulated-pods/ignore';

/**
 * On a MariaDB, this annotation lists the kinds that must not become Ready, separated by commas.
 */
export const HOLD_ANNOTATION = 'simulated-mariadb/hold';

/** The key `databases` of this ConfigMap holds its namespace's {@link SimulatedDatabases}. */
export const DATABASES_CONFIG_MAP = 'simulated-databases';

/** The keys are `MARIADB/DATABASE`. `everDropped` stays true when a database is created again. */
export type SimulatedDatabases = Record<string, { exists: boolean; everDropped: boolean }>;

/** The key `accounts` of this Secret holds its namespace's {@link SimulatedAccounts}. */
export const ACCOUNTS_SECRET = 'simulated-accounts';

export interface SimulatedAccounts {
  /** The keys are `MARIADB/USER`. */
  readonly passwords: Record<string, string | undefined>;
  /** The keys are `MARIADB/USER/DATABASE`. */
  readonly grants: Record<string, true | undefined>;
}
