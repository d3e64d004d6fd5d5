// react-jsonschema-form walks the schema and keeps lists and unions; these templates give it our looks.

// The index also imports a test helper, which needs a validator that is not installed.
import Form, { type FormProps } from "@rjsf/core/lib/components/Form.js";
import type {
  ArrayFieldItemTemplateProps,
  ArrayFieldTemplateProps,
  FieldTemplateProps,
  MultiSchemaFieldTemplateProps,
  ObjectFieldTemplateProps,
  RJSFSchema,
  ValidatorType,
  WidgetProps,
} from "@rjsf/utils";
import { ArrowUp, Plus, X } from "lucide-react";
import { createContext, use, useId } from "react";
import { Button, IconButton } from "../../../../components/Button";
import type { Fields } from "../json";
import type { Field } from "./form";
import { Labelled } from "./Labelled";
import { errorsIn, type Problem } from "./problems";
import { Problems, Select, useProblem, ValueField } from "./ValueField";

/** The place of the innermost union, whose chosen alternative needs no second label. */
const UnionAt = createContext<string | undefined>(undefined);

function kindOf({ type, choices, anyOf }: Field): string | undefined {
  if (choices || anyOf || type === "object") return undefined;
  return type === "array" ? "list" : (type ?? "JSON");
}

function FieldTemplate({ id, schema, fieldPathId: { path }, required, children }: FieldTemplateProps) {
  const field = schema as Field;
  const error = useProblem(path);
  if (use(UnionAt) === id || path.length === 0) return children;
  const position = path.at(-1);
  const isItem = typeof position === "number";
  return (
    <Labelled
      id={id}
      label={isItem ? `${field.title} ${position + 1}` : field.title}
      isGroup={field.type === "object" || field.type === "array" || field.takesMany}
      required={required && !isItem}
      kind={kindOf(field)}
      description={isItem && position > 0 ? "" : field.description}
      error={error}
    >
      {field.anyOf ? <UnionAt value={id}>{children}</UnionAt> : children}
    </Labelled>
  );
}

function ObjectFieldTemplate({ properties, fieldPathId }: ObjectFieldTemplateProps) {
  return (
    <div className={fieldPathId.path.length > 0 ? "group nested" : "group"}>
      {properties.map(({ content }) => content)}
    </div>
  );
}

function ArrayFieldTemplate({ items, schema, onAddClick }: ArrayFieldTemplateProps) {
  return (
    <div className="group nested">
      {items}
      <Button icon={Plus} aria-label={`Add to ${schema.title}`} onClick={onAddClick}>
        Add
      </Button>
    </div>
  );
}

function ArrayFieldItemTemplate({ children, buttonsProps }: ArrayFieldItemTemplateProps) {
  const { index, hasMoveUp, onMoveUpItem, onRemoveItem } = buttonsProps;
  return (
    <div className="list-item">
      {children}
      <div className="buttons">
        {hasMoveUp && <IconButton icon={ArrowUp} label={`Move item ${index + 1} up`} onClick={onMoveUpItem} />}
        <IconButton icon={X} label={`Remove item ${index + 1}`} onClick={onRemoveItem} />
      </div>
    </div>
  );
}

function MultiSchemaFieldTemplate({ selector, optionSchemaField }: MultiSchemaFieldTemplateProps) {
  return (
    <div className="field">
      {selector}
      {optionSchemaField}
    </div>
  );
}

/** Picks one of a union's alternatives. */
function SelectWidget({ label, options, value, onChange }: WidgetProps) {
  return (
    <Select aria-label={`Kind of ${label}`} choices={options.enumOptions ?? []} value={value} onChange={onChange} />
  );
}

/** The library asks only which alternative a value belongs to. `problems.ts` does the checking. */
const validator: ValidatorType = {
  isValid: (schema, value) => value !== undefined && errorsIn(JSON.parse(JSON.stringify(value)), schema).length === 0,
  rawValidation: () => ({}),
  validateFormData: () => ({ errors: [], errorSchema: {} }),
};

const setup = {
  validator,
  tagName: "div",
  templates: {
    FieldTemplate,
    ObjectFieldTemplate,
    ArrayFieldTemplate,
    ArrayFieldItemTemplate,
    MultiSchemaFieldTemplate,
  },
  fields: { StringField: ValueField, NumberField: ValueField, FallbackField: ValueField },
  widgets: { SelectWidget },
  uiSchema: { "ui:submitButtonOptions": { norender: true } },
  experimental_defaultFormStateBehavior: { emptyObjectFields: "skipDefaults", constAsDefaults: "never" },
} satisfies Partial<FormProps>;

type Props = { form: Field; values: Fields; problems: Problem[]; onChange: (values: Fields) => void };

export function SchemaForm({ form, values, problems, onChange }: Props) {
  return (
    <Problems value={problems}>
      <Form
        {...setup}
        idPrefix={useId()}
        idSeparator="/"
        schema={form as RJSFSchema}
        formData={values}
        onChange={({ formData }) => onChange(formData ?? {})}
      />
    </Problems>
  );
}
