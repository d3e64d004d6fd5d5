// A tool is whatever JSON its server sent, so nothing here trusts its shape.

type Parameter = { name: string; type: string; required: boolean; description: string };
export type Tool = { name: string; description: string; hint: string; parameters: Parameter[] };

const text = (value: unknown): string => (typeof value === "string" ? value : "");
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);
const fields = (value: unknown): Record<string, unknown> => (typeof value === "object" ? { ...value } : {});

export function readTool(value: unknown): Tool {
  const tool = fields(value);
  const schema = fields(tool.inputSchema);
  const { readOnlyHint, destructiveHint } = fields(tool.annotations);
  return {
    name: text(tool.name),
    description: text(tool.description),
    hint: readOnlyHint === true ? "read-only" : destructiveHint === true ? "destructive" : "",
    parameters: Object.entries(fields(schema.properties)).map(([name, value]) => {
      const property = fields(value);
      const choices = Array.isArray(property.enum) && property.enum.map((choice) => JSON.stringify(choice));
      return {
        name,
        type: (choices || list(property.type).map(text)).join(" | "),
        required: list(schema.required).includes(name),
        description: text(property.description),
      };
    }),
  };
}
