// Names that no other tab gives out. `crypto.randomUUID` is missing over plain HTTP.

export const newId = () => [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join("");
