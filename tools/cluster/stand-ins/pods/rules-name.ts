/** The ConfigMap that steers a namespace's simulated pods. Kept apart so that tests need no zod. */
export const RULES_CONFIG_MAP = 'simulated-pods';
