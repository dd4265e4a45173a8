#!/usr/bin/env bash
# The nightly run: fetch what is new, ingest it, update the tables, tidy up, and check the result.
#
#   FINLAKE_LAKE, FINLAKE_EDGAR__LANDING   folders or s3:// URIs
#   FINLAKE_EDGAR__IDENTITY                your organisation and e-mail address
#   SINCE                                  the first filing date to keep in the lake
#   SUBMIT                                 for a cluster: spark-submit and its options, without an application
set -euo pipefail

on_spark() {
    if [[ -n ${SUBMIT:-} ]]; then
        $SUBMIT "$(command -v finlake-submit.py)" "$@"
    else
        finlake "$@"
    fi
}

# Status 3 says that some inputs were rejected, which must not stop the rest.
despite_rejects() { "$@" || [[ $? == 3 ]]; }

status=0
despite_rejects finlake download --since "$SINCE" &&
    despite_rejects on_spark ingest filings "$FINLAKE_EDGAR__LANDING/filings" &&
    despite_rejects on_spark run || status=$?
on_spark maintain # even after a failure, which a full disk may have caused
finlake status --check
exit $status
