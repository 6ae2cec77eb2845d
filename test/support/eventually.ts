export { eventually } from '../../tools/rig/eventually.js';
