# A real database server, for policy.services. Exports RELAY_TEST_POSTGRES, the folder that it is installed in.

conda_install "$SERVICES_CACHE/postgres" postgresql
export RELAY_TEST_POSTGRES=$SERVICES_CACHE/postgres
