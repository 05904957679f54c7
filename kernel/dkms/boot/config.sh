# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2034 # for those who source it
# modprobe's arguments for its usual configuration, and for that less our own file.
usual_config='-C /etc/modprobe.d -C /run/modprobe.d -C /usr/local/lib/modprobe.d -C /usr/lib/modprobe.d -C /lib/modprobe.d'
host_config="-C /usr/lib/mlx4-mcg/masked $usual_config"
