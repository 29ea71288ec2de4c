# shellcheck shell=sh
# watch-setup.sh REPO COMMAND: runs setup, and lists in .git/relay-seen the tracked files that it opens or moves, and with
# a final slash the folders that it lists. There is no list if any could have been missed.
# Times of last reading would not do: a copy, as by `cp`, leaves them alone on an overlay.
command -v perl >/dev/null || exec sh -c "$2"

# shellcheck disable=SC2016 # It is Perl.
exec perl -e '
my ($repo, $command) = @ARGV;
my ($OPEN, $MOVED_FROM, $OVERFLOW, $CLOSE_ON_EXEC, $NO_HANG) = (0x20, 0x40, 0x4000, 0x80000, 1);
my %numbers = (x86_64 => [294, 254], aarch64 => [26, 27], riscv64 => [26, 27]);
chomp(my $machine = `uname -m`);
my ($inotify_init, $inotify_add_watch) = @{ $numbers{$machine} || [] };
my $fd = $inotify_init ? syscall($inotify_init, $CLOSE_ON_EXEC) : -1;
exec "sh", "-c", $command if $fd < 0;

open(my $git, "-|", "git", "-C", $repo, "ls-files", "-z") or die "git: $!";
my %tracked = map { $_ => 1 } ".git/packed-refs", split /\0/, do { local $/; <$git> };
my $whole = close $git;
my (%watched, %folders, %seen);
for my $path (keys %tracked) {
  while ($path =~ s{[^/]+/?\z}{} && !$watched{$path}++) {
    my $watch = syscall($inotify_add_watch, $fd, my $name = "$repo/$path", $OPEN | $MOVED_FROM);
    $whole = 0 if $watch < 0;
    $folders{$watch} = $path;
  }
}

my $child = fork // die "fork: $!";
exec "sh", "-c", $command or exit 127 if !$child;
open(my $events, "<&=", $fd) or die "inotify: $!";
vec(my $wanted, $fd, 1) = 1;
my $status;
while (1) {
  $status = $? if !defined $status && waitpid($child, $NO_HANG) > 0;
  if (select(my $ready = $wanted, undef, undef, defined $status ? 0 : 0.02) < 1) { defined $status ? last : next }
  sysread($events, my $bytes, 1 << 18);
  my @fields = unpack "(l L x4 L/Z)*", $bytes;
  while (my ($watch, $mask, $name) = splice @fields, 0, 3) {
    $whole = 0 if $mask & $OVERFLOW;
    my $path = $folders{$watch} . $name;
    $seen{"./$path"} = 1 if $tracked{$path};
    $seen{"././$path"} = 1 if $name eq "";
  }
}
if ($whole && open(my $list, ">", "$repo/.git/relay-seen")) { print $list map { "$_\0" } "./.git/relay-seen", keys %seen }
exit($status & 127 ? 128 + ($status & 127) : $status >> 8);
' "$@"
