// SPDX-License-Identifier: GPL-2.0-only
// catalogue.hpp explains the form. Each file is one table of troubleshooting.rst.
#include "diagnose/catalogue/table.inc"
#include "diagnose/catalogue/joins.inc"
#include "diagnose/catalogue/links.inc"
#include "diagnose/catalogue/path.inc"
#include "diagnose/catalogue/sriov.inc"
#include "diagnose/catalogue/card.inc"
#include "diagnose/catalogue/settings.inc"
#include "diagnose/catalogue/loading.inc"
