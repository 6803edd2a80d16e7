# SPDX-License-Identifier: GPL-2.0-only
# HOST.missing stands until a result arrives, and outranks any HOST.json of an earlier rollout.
---
- name: Record that the host has yet to report
  when: perfvet_marked is not defined
  delegate_to: localhost
  become: false
  block:
    - name: Find the program and its inputs
      ansible.builtin.assert:
        that: "[perfvet_start, item | expanduser] | path_join is file"
        fail_msg: "{{ item }} does not exist"
        quiet: true
      loop: "{{ [perfvet_program] + perfvet_inputs | map(attribute='value') | list }}"

    - name: Make the folder for the results
      ansible.builtin.file:
        path: "{{ perfvet_folder }}"
        state: directory
      run_once: true

    - name: Write the mark
      ansible.builtin.copy:
        content: "the rollout ended before this host did\n"
        dest: "{{ perfvet_stem }}.missing"
        mode: "0644"

    - name: Remember it
      ansible.builtin.set_fact:
        perfvet_marked: true
