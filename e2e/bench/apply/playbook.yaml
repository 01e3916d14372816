# With pipelining, lineinfile is one command on a node. copy and template would take several.
- hosts: all
  become: true
  tasks:
    - name: Set the sysctl
      ansible.builtin.lineinfile:
        path: /etc/sysctl.d/80-ansible.conf
        regexp: "^{{ key }} "
        line: "{{ key }} = {{ value }}"
        create: true
        mode: "0644"
      notify: Load the sysctl
  handlers:
    - name: Load the sysctl
      ansible.builtin.command: sysctl --load /etc/sysctl.d/80-ansible.conf
