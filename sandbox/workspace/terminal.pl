# Runs a command on a terminal of the sandbox's own, so that no process in it holds the owner's.
#   terminal.pl ROWS COLUMNS COMMAND
# Standard input is frames of a letter, a 32-bit length and that many bytes: `k` for keys, `s` for "ROWS COLUMNS".
use strict;
use POSIX qw(setsid WNOHANG O_RDWR O_NOCTTY);

my ($rows, $columns, $command) = @ARGV;
my ($TIOCSCTTY, $TIOCSWINSZ, $TIOCGPTN, $TIOCSPTLCK) = (0x540e, 0x5414, 0x80045430, 0x40045431);

my $number = pack 'i', 0;
sysopen(my $master, '/dev/ptmx', O_RDWR | O_NOCTTY) or die "relay: the sandbox has no terminal: $!\n";
ioctl($master, $TIOCSPTLCK, $number) && ioctl($master, $TIOCGPTN, $number) or die "relay: no terminal: $!\n";
sysopen(my $slave, '/dev/pts/' . unpack('i', $number), O_RDWR | O_NOCTTY) or die "relay: no terminal: $!\n";
sub resize { ioctl($master, $TIOCSWINSZ, my $size = pack('S4', @_, 0, 0)) }
resize($rows, $columns);

my $child = fork // die "relay: cannot fork: $!\n";
if (!$child) {
  setsid();
  ioctl($slave, $TIOCSCTTY, 0);
  POSIX::dup2(fileno $slave, $_) for 0 .. 2;
  exec 'sh', '-c', $command;
}

# Keys wait here, since a write that blocked would keep the command's output from being read.
fcntl($master, POSIX::F_SETFL(), POSIX::O_NONBLOCK());
my ($frames, $keys, $status, $is_open) = ('', '', undef, 1);
$| = 1;
while (1) {
  $status = $? if !defined $status && waitpid($child, WNOHANG) > 0;
  my ($readable, $writable) = ('', '');
  vec($readable, fileno $master, 1) = 1;
  vec($readable, 0, 1) = $is_open;
  vec($writable, fileno $master, 1) = length($keys) > 0 ? 1 : 0;
  select($readable, $writable, undef, defined $status ? 0 : 0.1);
  if (sysread($master, my $output, 65536)) { print $output } elsif (defined $status) { last }
  substr($keys, 0, syswrite($master, $keys) // 0, '') if length $keys;
  next if !vec($readable, 0, 1);
  $is_open = sysread(STDIN, $frames, 65536, length $frames) ? 1 : 0;
  kill 'HUP', $child if !$is_open;
  while (length($frames) >= 5 && length($frames) >= 5 + unpack('xN', $frames)) {
    my ($kind, $body) = unpack 'a N/a', $frames;
    substr($frames, 0, 5 + length $body, '');
    if ($kind eq 's') { resize(split ' ', $body) } else { $keys .= $body }
  }
}
exit($status & 127 ? 128 + ($status & 127) : $status >> 8);
