/** A variable that a services script exports. Without it a test must not go looking for the machine's own services. */
export function exported(name: string, service: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run this test through \`scripts/test-services ${service}\`.`);
  return value;
}
