// The address, which holds all that is needed to show the same thing after a reload:
// `#/PROJECT/VIEW?NAME=VALUE`.

export function current() {
  const [path = "", query = ""] = location.hash.split("?");
  const [, project = "", view = ""] = path.split("/");
  return { project, view, params: new URLSearchParams(query) };
}

/** @param {string} name */
export function param(name) {
  return current().params.get(name) ?? "";
}

/**
 * The address of a view. Empty values are left out.
 * @param {string} view
 * @param {Record<string, string>} [params]
 * @param {string} [project]
 */
export function to(view, params = {}, project = current().project) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${project}/${view}${query && `?${query}`}`;
}

/**
 * The current address with some other values.
 * @param {Record<string, string>} changes
 */
export function withParams(changes) {
  const { view, params } = current();
  return to(view, { ...Object.fromEntries(params), ...changes });
}

/**
 * Goes to `address` without leaving a step for the back button, as typing and arrow keys should.
 * @param {string} address
 */
export function replace(address) {
  history.replaceState(null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
