/** Reads an address as a browser's address bar would: with no scheme, it is `https:`. */
export function parseAddress(address: string): URL | undefined {
  const text = address.trim();
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(text);
  const full = hasScheme ? text : `https://${text}`;
  return URL.canParse(full) ? new URL(full) : undefined;
}

export function decodePercents(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export const portOf = ({ port, protocol }: URL): number => Number(port) || (protocol === "https:" ? 443 : 80);
