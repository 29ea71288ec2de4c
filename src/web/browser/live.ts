// Keeps a server-drawn page current. It polls, since a stream for each tab would soon use up a browser's six connections.

const POLL_MS = 1000;
/** A server that is stopped, or a tunnel that is down, may take a request and never answer. */
const PATIENCE_MS = 15_000;
const TOKEN = new URL(import.meta.url).pathname.split('/')[1];

/** Each live part as the server last drew it. The page's own copy changes as it is used. */
const drawn = new Map(liveParts(document).map((part) => [part.id, part.outerHTML]));
let version = '';
/** A hidden tab does not poll, so on its return it cannot know which server has the port. */
let wasAway = false;

function liveParts(root: ParentNode): HTMLElement[] {
  return [...root.querySelectorAll<HTMLElement>('[data-live]')];
}

async function get(url: string): Promise<string> {
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  // A page that can no longer be shown comes as a page that says why.
  if (!response.ok && !response.headers.get('content-type')?.startsWith('text/html'))
    throw new Error(`${url} answered ${response.status}`);
  return response.text();
}

/** Every other address holds the token, and another server may have taken the port since the last request. */
async function demandOwnServer(): Promise<void> {
  const challenge = crypto.randomUUID();
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(`${challenge} ${TOKEN}`));
  const expected = [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, '0')).join('');
  if ((await get(`/challenge?${challenge}`)) !== expected) throw new Error('Another server has this port.');
  wasAway = false;
}

async function refresh(): Promise<void> {
  await demandOwnServer();
  const { version: source = '', streaming } = document.getElementById('daemon')?.dataset ?? {};
  const latest = await get(source);
  if (latest === version && streaming !== 'true') return;
  const fresh = new DOMParser().parseFromString(await get(location.href), 'text/html');
  document.title = fresh.title;
  const parts = liveParts(fresh);
  const held = parts.filter(
    (part) => drawn.get(part.id) !== part.outerHTML && isSelected(document.getElementById(part.id)),
  );
  keepingPlace(() => swapIn(parts, held));
  (document.getElementById('held') as HTMLElement).hidden = held.length === 0;
  version = held.length === 0 ? latest : '';
  fillSources();
}

/** Swapping it would drop the selection. The daemon's state and a verification must be true all the same. */
function isSelected(part: HTMLElement | null): boolean {
  const selection = getSelection();
  if (!part || part.dataset.live === 'always' || !selection || selection.isCollapsed) return false;
  return selection.getRangeAt(0).intersectsNode(part);
}

function swapIn(parts: HTMLElement[], held: HTMLElement[]): void {
  const ids = parts.map(({ id }) => id);
  for (const gone of liveParts(document).filter(({ id }) => !ids.includes(id))) gone.remove();
  for (const [index, part] of parts.entries()) {
    const present = document.getElementById(part.id);
    if (held.includes(part) || (present && drawn.get(part.id) === part.outerHTML)) continue;
    drawn.set(part.id, part.outerHTML);
    if (present) present.replaceWith(part);
    else if (index > 1) document.getElementById(ids[index - 1] as string)?.after(part);
    else document.querySelector('main')?.prepend(part);
  }
}

/** Keeps what is unfolded, how far each log is scrolled, and the keyboard's focus. */
function keepingPlace(change: () => void): void {
  const folds = [...document.querySelectorAll('details')].map(({ id, open }) => ({ id, open }));
  const scrolls = [...document.querySelectorAll('.log')].map(({ id, scrollTop }) => ({ id, scrollTop }));
  const focused = document.activeElement;
  const holder = focused?.closest('[data-live]');
  const focusable = (within: Element | null | undefined): HTMLElement[] => [
    ...(within?.querySelectorAll<HTMLElement>('a, button, summary, [tabindex]') ?? []),
  ];
  const place = focusable(holder).indexOf(focused as HTMLElement);
  change();
  for (const { id, open } of folds) document.getElementById(id)?.toggleAttribute('open', open);
  for (const { id, scrollTop } of scrolls) document.getElementById(id)?.scrollTo({ top: scrollTop });
  if (holder && !holder.isConnected)
    focusable(document.getElementById(holder.id))[place]?.focus({ preventScroll: true });
}

function fillSources(): void {
  for (const slot of document.querySelectorAll<HTMLElement>('[data-source]')) {
    const source = slot.dataset.source as string;
    delete slot.dataset.source;
    fetch(source)
      .then((response) => (response.ok ? response.text() : Promise.reject()))
      .then(
        (markup) => slot.replaceChildren(...new DOMParser().parseFromString(markup, 'text/html').body.childNodes),
        () => slot.replaceChildren('It could not be verified here. Run `relay verify`.'),
      );
  }
}

async function poll(): Promise<void> {
  const offline = document.getElementById('offline') as HTMLElement;
  if (!document.hidden)
    offline.hidden = await refresh().then(
      () => true,
      () => false,
    );
  document.body.classList.toggle('stale', !offline.hidden);
  setTimeout(poll, POLL_MS);
}

document.addEventListener('click', async ({ target }) => {
  if (!(target instanceof HTMLElement) || !('copy' in target.dataset)) return;
  await navigator.clipboard.writeText(target.previousElementSibling?.textContent ?? '');
  target.textContent = 'Copied';
  setTimeout(() => target.replaceChildren('Copy'), 1500);
});

document.addEventListener('visibilitychange', () => {
  if (document.hidden) return;
  wasAway = true;
  // Asked at once, so that links work without a wait. The next poll shows a failure.
  demandOwnServer().catch(() => {});
});

// A link or a search would hand the token to whichever server has the port now.
for (const type of ['click', 'auxclick', 'submit'])
  document.addEventListener(type, (event) => {
    const leaves = type === 'submit' || (event.target as Element).closest('a[href^="/"]');
    if (leaves && (wasAway || document.body.classList.contains('stale'))) event.preventDefault();
  });

fillSources();
setTimeout(poll, POLL_MS);
