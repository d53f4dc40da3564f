// Classes of drugs and groups of diagnoses, found by their Spanish names or their codes.
import { run, settings } from "./data.js";
import { fold } from "./text.js";

const ATC = /^[A-DGHJLMNPRSV]\d\d([A-Z]([A-Z](\d\d)?)?)?$/;
const CIE10 = /^[A-Z]\d[\dAB](\.[\dA-Z]{0,4}|-[A-Z]\d[\dA-Z])?$/;
const CATEGORY = 3;

const asCode = (words) => words.trim().replace(/\*$/, "").toUpperCase();
export const atcIn = (words) => (ATC.test(asCode(words)) ? asCode(words) : null);
export const cie10In = (words) => (CIE10.test(asCode(words)) ? asCode(words) : null);

// Singular and plural are alike: "anticoagulantes orales" and "anticoagulante oral".
export const stems = (words) => fold(words).replace(/(?<=\p{L}{3})(es|e|s)(?!\p{L})/gu, "");

export function classesNamed(words) {
  const wanted = stems(words);
  return settings.drugClasses.filter((group) => [group.name, ...group.words].some((name) => stems(name) === wanted));
}

export const isInClass = (codes, beginnings) => codes.some((code) => beginnings.some((own) => code.startsWith(own)));

// `group` is a code, its beginning, or a range of categories such as C00-C96.
export function isInGroup(cie10, group) {
  const [first, last] = group.split("-");
  const isIn = (code) => (last ? first <= code && code.slice(0, CATEGORY) <= last : code.startsWith(first));
  return Boolean(cie10) && cie10.split("+").some(isIn);
}

export const cie10Name = (code) => run.cie10.get(code) ?? run.cie10.get(code.slice(0, CATEGORY)) ?? "";
