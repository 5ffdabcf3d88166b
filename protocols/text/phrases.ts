// Small pieces of sentences. This file runs in the browser too, so it imports nothing.

/** Cuts `text` to about `chars`, saying how long it was. */
export const clip = (text: string, chars: number): string =>
  text.length <= chars ? text : `${text.slice(0, chars)}… (${text.length} characters)`;

export const count = (value: number): string => value.toLocaleString("en");

export const counted = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
