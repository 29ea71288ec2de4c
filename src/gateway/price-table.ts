import { calcPrice, findProvider, type ModelInfo, type Provider } from '@pydantic/genai-prices';

/** A model's entry in the public price table. */
export interface Listing {
  provider: Provider;
  model: ModelInfo;
  /** The table lacks the model, and this is its nearest relative. */
  estimate: boolean;
}

const PROBE = { input_tokens: 1000, output_tokens: 1000 };
/** Families whose weights are not published. Any other model on an unknown server may be running on the owner's machine. */
const HOSTED_ONLY = /^(claude|gemini|grok|gpt-(?!oss)|chatgpt|codex|o\d)/;
/** Words of a name that say nothing of the model's size. */
const RELEASE_WORDS = ['latest', 'preview', 'exp'];

/** The entry of the provider at `baseUrl`, or else the maker's own, or else that of a relative. */
export function listingOf(model: string, baseUrl?: string): Listing | undefined {
  // Routers put the maker's name first: anthropic/claude-sonnet-4.5.
  const name = model.toLowerCase().replace(/^.*\//, '');
  const server = baseUrl ? findProvider({ providerApiUrl: baseUrl }) : undefined;
  if (!server && !HOSTED_ONLY.test(name)) return undefined;
  const found = (server && calcPrice(PROBE, model, { providerId: server.id })) || calcPrice(PROBE, name);
  if (found) return { provider: found.provider, model: found.model, estimate: false };
  const provider = findProvider({ modelId: name });
  const relative = provider && nearestRelative(name, provider);
  return relative && { provider, model: relative, estimate: true };
}

/**
 * The model whose name has most of these words and fewest others; of those the newest, and then the dearest. So
 * claude-opus-5-6 is priced as claude-opus-5-5. Models too old to have a cache come last.
 */
function nearestRelative(name: string, provider: Provider): ModelInfo | undefined {
  const words = wordsOf(name);
  const ranked = provider.models.flatMap((model) => {
    const own = wordsOf(model.id);
    const shared = own.filter((word) => words.includes(word)).length;
    const price = shared > 0 ? calcPrice(PROBE, model.id, { provider }) : null;
    if (!price?.output_price) return [];
    const [major = 0, minor = 0] = (model.id.match(/(?<![\da-z])\d{1,2}(?![\da-z])/g) ?? []).map(Number);
    const hasCache = Number('cache_read_mtok' in price.model_price);
    return { model, rank: [shared, hasCache, shared - own.length, major, minor, price.total_price] };
  });
  const firstGap = (a: number[], b: number[]): number => a.map((n, at) => n - (b[at] as number)).find(Boolean) ?? 0;
  return ranked.sort((a, b) => firstGap(b.rank, a.rank))[0]?.model;
}

function wordsOf(name: string): string[] {
  return (name.match(/[a-z]+/g) ?? []).filter((word) => !RELEASE_WORDS.includes(word));
}
