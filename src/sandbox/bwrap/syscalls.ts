/** A system call's number on x86-64 and, where it has one, on arm64. */
export type Numbers = readonly [x64: number, arm64?: number];

export interface Abi {
  /** Its place in `Numbers`. */
  column: 0 | 1;
  /** Its `AUDIT_ARCH_` value, by which the kernel says how a call was made. */
  audit: number;
  /** The calls of Linux 6.13, first to last. Only these can be allowed: a newer call does not exist in a sandbox. */
  known: [first: number, last: number][];
}

/** By `process.arch`. */
export const ABIS: Record<string, Abi> = {
  x64: {
    column: 0,
    audit: 0xc000003e,
    known: [
      [0, 335],
      [424, 466],
    ],
  },
  arm64: {
    column: 1,
    audit: 0xc00000b7,
    known: [
      [0, 243],
      [260, 294],
      [424, 466],
    ],
  },
};

/** Allowed or not by their first argument. */
export const INSPECTED = { socket: [41, 198], clone: [56, 220], personality: [135, 92] } satisfies Record<
  string,
  Numbers
>;

/** Its flags are in memory, which a filter cannot read. Told that it does not exist, the C library uses `clone`. */
export const CLONE3: Numbers = [435, 435];

/** What it takes to make namespaces and furnish them. */
export const FOR_NAMESPACES: Record<string, Numbers> = {
  unshare: [272, 97],
  setns: [308, 268],
  chroot: [161, 51],
  pivot_root: [155, 41],
  sethostname: [170, 161],
  setdomainname: [171, 162],
  mount: [165, 40],
  umount2: [166, 39],
  open_tree: [428, 428],
  move_mount: [429, 429],
  fsopen: [430, 430],
  fsconfig: [431, 431],
  fsmount: [432, 432],
  fspick: [433, 433],
  mount_setattr: [442, 442],
};

/** The rest of what Docker's default profile keeps from a container that has no capabilities. */
export const REFUSED: Record<string, Numbers> = {
  // Large parts of the kernel that any user can reach.
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  io_uring_setup: [425, 425],
  io_uring_enter: [426, 426],
  io_uring_register: [427, 427],
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  fanotify_init: [300, 262],
  // Other processes, and the placing of memory.
  kcmp: [312, 272],
  pidfd_getfd: [438, 438],
  process_madvise: [440, 440],
  mbind: [237, 235],
  set_mempolicy: [238, 237],
  get_mempolicy: [239, 236],
  set_mempolicy_home_node: [450, 450],
  migrate_pages: [256, 238],
  move_pages: [279, 239],
  // The machine as a whole.
  syslog: [103, 116],
  vhangup: [153, 58],
  acct: [163, 89],
  settimeofday: [164, 170],
  clock_settime: [227, 112],
  swapon: [167, 224],
  swapoff: [168, 225],
  reboot: [169, 142],
  iopl: [172],
  ioperm: [173],
  init_module: [175, 105],
  finit_module: [313, 273],
  delete_module: [176, 106],
  kexec_load: [246, 104],
  kexec_file_load: [320, 294],
  quotactl: [179, 60],
  quotactl_fd: [443, 443],
  open_by_handle_at: [304, 265],
  lsm_get_self_attr: [459, 459],
  lsm_set_self_attr: [460, 460],
  lsm_list_modules: [461, 461],
  // Obsolete, or never implemented.
  uselib: [134],
  ustat: [136],
  sysfs: [139],
  _sysctl: [156],
  create_module: [174],
  get_kernel_syms: [177],
  query_module: [178],
  nfsservctl: [180, 42],
  getpmsg: [181],
  putpmsg: [182],
  afs_syscall: [183],
  tuxcall: [184],
  security: [185],
  lookup_dcookie: [212, 18],
  vserver: [236],
};
