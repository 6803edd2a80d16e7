# SPDX-License-Identifier: GPL-2.0-only
# No host fails the play: a batch in which all did would end the rollout. perfvet-report judges.
---
- name: Expect a result
  ansible.builtin.import_tasks: expect.yml

- name: Run perfvet and fetch its result
  ignore_unreachable: true
  # Ends the wait for a host whose kernel hangs.
  timeout: "{{ perfvet_time_limit | int + perfvet_grace | int + 60 }}"
  block:
    - name: Make a private folder
      ansible.builtin.tempfile:
        state: directory
        path: "{{ perfvet_remote_parent }}"
        prefix: perfvet.
      register: perfvet_remote

    - name: Copy the program and its inputs
      ansible.builtin.copy:
        src: "{{ [perfvet_start, item.value | expanduser] | path_join }}"
        dest: "{{ perfvet_remote.path }}/{{ item.key }}"
        mode: "0755"
      loop: "{{ [{'key': 'perfvet', 'value': perfvet_program}] + perfvet_inputs }}"
      when: perfvet_remote is reachable

    - name: Run the checks
      ansible.builtin.command:
        chdir: "{{ perfvet_remote.path }}"
        argv: >-
          {{ ['timeout', '--foreground', '--kill-after', perfvet_grace, perfvet_time_limit,
              './perfvet', 'run', '--json', 'result.json'] + perfvet_options }}
      register: perfvet_run
      changed_when: false
      failed_when: false
      when: perfvet_remote is reachable

    - name: Fetch the result
      ansible.builtin.fetch:
        src: "{{ perfvet_remote.path }}/result.json"
        dest: "{{ perfvet_stem }}.json"
        flat: true
      register: perfvet_fetch
      when: perfvet_remote is reachable and perfvet_run is reachable

    - name: Note whether the host was there throughout
      ansible.builtin.set_fact:
        perfvet_absence: >-
          {{ 'unreachable' if perfvet_remote is unreachable else
             'became unreachable during the run'
             if perfvet_run is unreachable or perfvet_fetch is unreachable else '' }}

  rescue:
    - name: Note why there is no result
      ansible.builtin.set_fact:
        perfvet_absence: >-
          {{ ('killed at the time limit' if perfvet_run.rc in [124, 137, -9] else
              'perfvet exited with %s: %s' % (perfvet_run.rc, perfvet_run.stderr or perfvet_run.msg))
             if perfvet_run.rc is defined and ansible_failed_task.name == 'Fetch the result' else
             '%s: %s' % (ansible_failed_task.name, ansible_failed_result.msg | default('failed')) }}

  always:
    - name: Remove the folder
      ansible.builtin.file:
        path: "{{ perfvet_remote.path }}"
        state: absent
      when: perfvet_remote.path is defined
      timeout: 60
      ignore_errors: true

- name: Record why the host did not report
  ansible.builtin.copy:
    content: "{{ perfvet_absence }}\n"
    dest: "{{ perfvet_stem }}.missing"
    mode: "0644"
  delegate_to: localhost
  become: false
  when: perfvet_absence | length > 0

- name: Record that the host reported
  ansible.builtin.file:
    path: "{{ perfvet_stem }}.missing"
    state: absent
  delegate_to: localhost
  become: false
  when: perfvet_absence | length == 0
