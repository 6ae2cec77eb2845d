import * as pulumi from '@pulumi/pulumi';

/** `T`, with an Output or a promise allowed at every depth. */
export type DeepInput<T> = pulumi.Input<
  T extends object ? { readonly [Key in keyof T]: DeepInput<T[Key]> } : T
>;

/** The arguments of a component whose construct takes the props `T`. */
export type ArgsOf<T> = { readonly [Key in keyof T]: DeepInput<T[Key]> };

/** Returns the plain values. The result is secret if any of them is. */
export function valuesOf<T>(args: ArgsOf<T>): pulumi.Output<T> {
  return pulumi.output<unknown>(args) as pulumi.Output<T>;
}
