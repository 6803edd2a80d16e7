# SPDX-License-Identifier: GPL-2.0-only
---
perfvet_start: "{{ lookup('ansible.builtin.env', 'PWD') }}"
perfvet_folder: "{{ [perfvet_start, perfvet_results | expanduser] | path_join }}"
perfvet_stem: "{{ perfvet_folder }}/{{ inventory_hostname }}"
# Each is copied under the name of its option.
perfvet_inputs: >-
  {{ {'waivers': perfvet_waivers, 'must-run': perfvet_must_run} | dict2items | selectattr('value') | list }}
perfvet_options: >-
  {{ (perfvet_arguments.split() if perfvet_arguments is string else perfvet_arguments)
     + perfvet_inputs | map(attribute='key') | map('regex_replace', '^(.+)$', '--\1=\1') | list }}
