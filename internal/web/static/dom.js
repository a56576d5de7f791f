// All that is shown goes through h or fill, which make text of every string.

// Controls, direction marks, invisible fillers, and spaces other than the plain one.
const unseen = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

function spell(character) {
  const named = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }[character];
  const code = character.codePointAt(0);
  const [prefix, width] = code < 0x80 ? ['\\x', 2] : code <= 0xffff ? ['\\u', 4] : ['\\U', 8];
  return named ?? prefix + code.toString(16).padStart(width, '0');
}

function append(parent, child) {
  if (Array.isArray(child)) return child.forEach(part => append(parent, part));
  if (child instanceof Node) return parent.append(child);
  if (!child) return;
  String(child).split(unseen).forEach((part, i) => {
    if (i % 2) parent.append(h('span.escape', spell(part)));
    if (i % 2 ? part === '\n' && parent.tagName === 'PRE' : part) parent.append(part);
  });
}

// h('a.big', {href, onclick}, ...children) makes an element. A falsy child or attribute is left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (typeof value === 'function') element.addEventListener(name.slice(2), value);
      else if (value) element.setAttribute(name, value);
    }
  }
  append(element, children);
  return element;
}

// fill replaces an element's content. What has a data-key keeps the focus.
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...h('div', children).childNodes);
  if (focused) element.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

// onChange returns a function that calls draw only when its argument differs from the last.
export function onChange(draw) {
  let last;
  return value => {
    const text = JSON.stringify(value);
    if (text !== last) draw(value);
    last = text;
  };
}

let toastTimer;

export function toast(...text) {
  const element = document.getElementById('toast');
  fill(element, text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 5000);
}
