// The token stays in this tab's sessionStorage, which no other port can read.

// takeToken moves a token out of the address bar, and reports whether there was one.
export function takeToken() {
  const token = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (!token) return false;
  sessionStorage.setItem('token', token);
  history.replaceState(null, '', '/');
  return true;
}

const send = (path, options) => fetch('/api/' + path, {
  ...options, credentials: 'omit', redirect: 'error',
  headers: { Authorization: 'Bearer ' + sessionStorage.getItem('token') },
});

// call gives {value} or {problem}, and never throws.
async function call(method, path) {
  try {
    const response = await send(path, { method });
    return { [response.ok ? 'value' : 'problem']: await response.json() };
  } catch {
    return { problem: { error: 'linde ui does not answer' } };
  }
}

export const get = path => call('GET', path);

export const post = path => call('POST', path);

// newest returns a get whose answer is undefined if a later one was asked for meanwhile.
export function newest() {
  let asked = 0;
  return async path => {
    const mine = ++asked;
    const answer = await get(path);
    return mine === asked ? answer : undefined;
  };
}

// follow calls onState with each state, and onLost when there is none, until the token is refused.
export async function follow(onState, onLost) {
  for (;;) {
    const leaving = new AbortController();
    // A page that the browser keeps for its Back button has nobody to answer.
    addEventListener('pagehide', () => leaving.abort(), { signal: leaving.signal });
    try {
      const response = await send('live', { signal: leaving.signal });
      if (response.status === 401) return onLost({ refused: true });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = '', chunk; response.ok && !(chunk = await reader.read()).done;) {
        const lines = (rest + chunk.value).split('\n');
        rest = lines.pop();
        if (lines.length) onState(JSON.parse(lines.at(-1)));
      }
    } catch (error) {
      console.debug(error);
    }
    leaving.abort();
    onLost({ refused: false });
    await new Promise(resolve => setTimeout(resolve, 1000));
  }
}
