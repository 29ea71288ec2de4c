# A real database server, for policy.services. RELAY_TEST_POSTGRES is the folder that it is installed in.
export RELAY_TEST_POSTGRES=$SERVICES_CACHE/postgres

install_part() {
  conda_install "$RELAY_TEST_POSTGRES" postgresql
}
