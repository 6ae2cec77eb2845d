import root from '../../jest.config.js';

const { extensionsToTreatAsEsm, moduleNameMapper, transform } = root.projects[0];

export default {
  extensionsToTreatAsEsm,
  moduleNameMapper,
  transform,
  // Every file runs an operator and Glance pods, which is as much as a small machine takes.
  maxWorkers: 1,
  testEnvironment: '<rootDir>/support/environment.js',
  testTimeout: 1_800_000,
  verbose: true,
};
