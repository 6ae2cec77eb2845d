const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  roots: ['<rootDir>/test'],
  transform: {
    '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }],
  },
};

const unit = {
  ...shared,
  displayName: 'unit',
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: ['\\.(int|slow)\\.test\\.ts$', '/test/e2e/'],
};

const integration = {
  ...shared,
  displayName: 'integration',
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
};

export default {
  testTimeout: 300_000,
  // The integration tests share one cluster, and their operators watch every namespace of it.
  maxWorkers: 1,
  projects: process.env.SLOW_TESTS
    ? [{ ...integration, testMatch: ['**/*.slow.test.ts'] }]
    : [unit, { ...integration, testMatch: ['**/*.int.test.ts'] }],
};
