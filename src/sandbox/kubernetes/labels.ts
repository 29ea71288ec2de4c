import type { V1Pod } from '@kubernetes/client-node';
import { sha256 } from '../../model/digest.js';

/** What a label's 63 characters cannot hold, and what changes. */
export const ANNOTATION = {
  id: 'relay.sandbox',
  holder: 'relay.holder',
  layer: 'relay.layer',
  diskBytes: 'relay.disk-bytes',
  /** Set once the workspace has arrived whole. */
  loaded: 'relay.loaded',
  passwd: 'relay.passwd',
  group: 'relay.group',
} as const;

/** The NetworkPolicy selects `sandbox`. The probe's `witness` stands for everything else in the cluster. */
export type Component = 'sandbox' | 'witness';

export function selectorFor(homeId: string, id?: string): Record<string, string> {
  const short = (text: string): string => sha256(text).slice(0, 24);
  return { 'app.kubernetes.io/name': 'relay', 'relay.home': short(homeId), ...(id && { 'relay.sandbox': short(id) }) };
}

export function annotationOf(pod: V1Pod, field: keyof typeof ANNOTATION): string {
  return pod.metadata?.annotations?.[ANNOTATION[field]] ?? '';
}

export function nameOf(pod: V1Pod): string {
  return pod.metadata?.name ?? '';
}
