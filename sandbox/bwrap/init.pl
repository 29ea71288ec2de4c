# The first unprivileged process of a bwrap sandbox. It starts the command, carries its streams and its gateway
# connections, and ends whatever the command leaves behind. Perl starts in a millisecond where Node takes forty, as
# long as it loads no module.
#
# Descriptor 3 leads to Relay. Relay sends a length and a newline, then these fields, each ended by NUL: the folder,
# the command, whether there is input, whether both outputs go to one place, the gateway's port (or 0), its socket,
# and each NAME=value. This answers "started". When Relay closes the descriptor, or dies, the sandbox ends.

my ($AF_UNIX, $AF_INET, $SOCK_STREAM, $IPPROTO_TCP, $TCP_NODELAY, $WNOHANG, $EINTR) = (1, 2, 1, 6, 1, 1, 4);
my $CHUNK = 1 << 16;

# Further connections wait their turn in the listener's queue. npm 9 opens one for every package, and hangs if refused.
my $MAX_CARRIED = 240;

open(my $relay, '+<&=', 3) or die "no control descriptor: $!\n";
my $length = readline($relay) // exit 1;
read($relay, my $request, $length) == $length or exit 1;
my ($folder, $command, $has_input, $merged, $port, $gateway, @variables) = split /\0/, $request;

$0 = 'relay-init';
$SIG{PIPE} = 'IGNORE';
umask 022;

# Copies one chunk. False at the end of the input, or when nobody reads the output any more.
sub copy_chunk {
    my ($from, $to) = @_;
    my ($size, $chunk);
    do { $size = sysread($from, $chunk, $CHUNK) } until defined $size || $! != $EINTR;
    return 0 unless $size;
    for (my $sent = 0; $sent < $size;) {
        my $written = syswrite($to, $chunk, $size - $sent, $sent);
        return 0 unless defined $written || $! == $EINTR;
        $sent += $written;
    }
    return 1;
}

sub in_child {
    my ($work) = @_;
    my $pid = fork;
    return $pid if $pid || !defined $pid;
    $work->();
    exit 0;
}

sub forward {
    my ($client) = @_;
    socket(my $host, $AF_UNIX, $SOCK_STREAM, 0) or return;
    connect($host, pack('S Z108', $AF_UNIX, $gateway)) or return;
    setsockopt($client, $IPPROTO_TCP, $TCP_NODELAY, 1);
    in_child(sub { 1 while copy_chunk($client, $host); shutdown($host, 1) }) or return;
    1 while copy_chunk($host, $client);
    shutdown($client, 2);
}

if ($port) {
    socket(my $listener, $AF_INET, $SOCK_STREAM, 0) or die "socket: $!\n";
    bind($listener, pack('S n C4 x8', $AF_INET, $port, 127, 0, 0, 1)) && listen($listener, 4096) or die "listen: $!\n";
    in_child(sub {
        my $carried = 0;
        $SIG{CHLD} = sub { $carried-- while waitpid(-1, $WNOHANG) > 0 };
        while (1) {
            select(undef, undef, undef, 0.1) while $carried >= $MAX_CARRIED;
            accept(my $client, $listener) or next;
            $carried++ if in_child(sub { $SIG{CHLD} = 'IGNORE'; forward($client) });
        }
    }) or die "fork: $!\n";
}

# Relay's own descriptors are sockets, which /dev/stdout and its like cannot open. Pipes made by this user can be.
my $input;
if ($has_input) {
    pipe($input, my $feed) or die "pipe: $!\n";
    in_child(sub { close $input; 1 while copy_chunk(\*STDIN, $feed) }) or die "fork: $!\n";
} else {
    open($input, '<', '/dev/null') or die "/dev/null: $!\n";
}
pipe(my $output, my $output_end) && pipe(my $errors, my $errors_end) && pipe(my $woken, my $wake) or die "pipe: $!\n";

$SIG{CHLD} = sub { syswrite($wake, '.') };
my $main = in_child(sub {
    # Its own group, so that a script's `kill 0` spares this process.
    setpgrp;
    $SIG{PIPE} = 'DEFAULT';
    open(STDIN, '<&', $input);
    open(STDOUT, '>&', $output_end);
    open(STDERR, '>&', $merged ? $output_end : $errors_end);
    close $relay;
    %ENV = map { split /=/, $_, 2 } @variables;
    chdir $folder or print(STDERR "cannot enter $folder: $!\n"), exit 126;
    exec { '/bin/sh' } 'sh', '-c', $command or print(STDERR "cannot start the command: $!\n"), exit 126;
}) or die "fork: $!\n";
close $input;
syswrite($relay, "started\n");

sub ready {
    my ($seconds, @handles) = @_;
    my $wanted = '';
    vec($wanted, fileno $_, 1) = 1 for @handles;
    return () if select($wanted, undef, undef, $seconds) <= 0;
    return grep { vec($wanted, fileno $_, 1) } @handles;
}

sub pass_on { copy_chunk($_[0], $_[0] == $output ? \*STDOUT : \*STDERR) or exit 1 }

# Perl defers signals, so one that comes just before `select` is seen only at the timeout.
until (waitpid($main, $WNOHANG) == $main) {
    for my $handle (ready(0.1, $output, $errors, $woken, $relay)) {
        exit 1 if $handle == $relay;
        $handle == $woken ? sysread($woken, my $ignored, 64) : pass_on($handle);
    }
}
my $status = $? & 127 ? 128 + ($? & 127) : $? >> 8;

$SIG{CHLD} = 'DEFAULT';
kill 'KILL', -1;
while (my @pending = ready(0, $output, $errors)) { pass_on($_) for @pending }
exit $status;
