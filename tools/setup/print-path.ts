import { useToolchain } from './toolchain.js';

await useToolchain();
console.log(process.env.PATH);
