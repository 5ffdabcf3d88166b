import { Store } from "./store.js";

const ITEM = "scopebus.v1.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = new Store(false);

function apply(): void {
  const theme = localStorage.getItem(ITEM) ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  isDark.set(theme === "dark");
}

system.addEventListener("change", apply);
apply();

/** Choosing the system's own theme goes back to following it. */
export function toggleTheme(): void {
  if (isDark.value !== system.matches) localStorage.removeItem(ITEM);
  else localStorage.setItem(ITEM, isDark.value ? "light" : "dark");
  apply();
}

/** A colour of the theme, for a canvas, which cannot read the style sheet. */
export const colourOf = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
