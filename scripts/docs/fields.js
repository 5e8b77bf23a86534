// The reference of a kind's fields, from its zod schema. Each nested map gets a section.
import * as z from "zod";
import { duration, extensions } from "../../src/formats/common/schema-parts.ts";
import { code, linkTo, sentence, table } from "./markdown.js";

const typeNames = { string: "text", integer: "integer", number: "number", boolean: "boolean", object: "map" };

function override({ zodSchema, jsonSchema }) {
  if (extensions.has(zodSchema)) jsonSchema.isExtension = true;
  if (zodSchema._zod.def.options === duration.def.options) jsonSchema.isDuration = true;
}

/**
 * `kinds` maps each kind to its schema. `flagOf` gives the flag that overrides the field at a path.
 * A map with the same fields as an earlier one links to that one's section.
 */
export function fieldSections(kinds, flagOf = () => undefined) {
  const headings = new Map();
  const isOneKind = Object.keys(kinds).length === 1;

  function section(heading, { properties, required = [] }, kind, path) {
    const nested = [];
    const rows = Object.entries(properties).map(([name, field]) => {
      const linkToMap = (map) => {
        const key = JSON.stringify(map.properties);
        if (!headings.has(key)) {
          headings.set(key, [...(isOneKind ? [] : [kind]), ...path, name].join("."));
          nested.push([headings.get(key), map, kind, [...path, name]]);
        }
        return linkTo(headings.get(key), "map");
      };
      const meaning = [required.includes(name) && "Required.", sentence(field.description)].filter(Boolean).join(" ");
      const flag = flagOf([...path, name]);
      return [code(name) + (field.isExtension ? " †" : ""), typeOf(field, linkToMap), meaning, flag && code(flag)];
    });
    return [
      `${path.length === 0 ? "##" : "###"} ${heading}`,
      table(["Field", "Type", "Meaning", "Flag"], rows),
      nested.map((parts) => section(...parts)),
    ];
  }

  return Object.entries(kinds).map(([kind, schema]) => section(kind, z.toJSONSchema(schema, { override }), kind, []));
}

function typeOf(field, linkToMap) {
  if (field.isDuration) return "duration";
  if (field.properties) return linkToMap(field);
  if (field.anyOf) return field.anyOf.map((option) => typeOf(option, linkToMap)).join(" or ");
  if (field.enum) return field.enum.filter(Boolean).map(code).join(", ");
  if ("const" in field) return code(field.const);
  if (field.items) return `list of ${typeOf(field.items, linkToMap)}`;
  if (field.additionalProperties?.type) return `map of ${typeOf(field.additionalProperties, linkToMap)}`;
  return typeNames[field.type] ?? "any";
}
