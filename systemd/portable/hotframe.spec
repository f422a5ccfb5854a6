# Packs what make-packages has staged.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w4.gzdio
%global units hotframed-agent.socket hotframed-query.socket hotframed.service

Name: hotframe
Version: %{own_version}
Release: 1
Summary: Always-on sampling profiler for PHP and JIT-compiled code
License: MIT, and those in /usr/share/doc/hotframe/licences
# Its libraries are its own.
AutoReqProv: no
Requires: /usr/bin/readlink
Requires(pre): /usr/sbin/useradd
Recommends: ca-certificates

%description
hotframed collects, stores and forwards samples, and the hotframe command
records programs and answers questions.

%package -n php-hotframe
Summary: Always-on sampling profiler for PHP (extension)
License: MIT
Requires: php(zend-abi) = %{php_abi}-64

%description -n php-hotframe
The extension samples PHP's stacks and sends them to hotframed. It does nothing
until PERF_INTERVAL or hotframe.interval is set.

%install
cp -a %{staged}/daemon/usr %{buildroot}
cd %{buildroot}
install -D -m 644 usr/share/hotframe/hotframed.toml etc/hotframe/hotframed.toml
install -D %{staged}/agent/hotframe.so usr/lib64/php/modules/hotframe.so
install -D -m 644 %{sources}/debian/hotframe.ini etc/php.d/20-hotframe.ini
install -m 644 %{staged}/agent/hotframe.stub.php usr/share/hotframe
# PHP finds the extension in its own folder, and "hotframe record" by the link.
ln -s ../../lib64/php/modules/hotframe.so usr/lib/hotframe/hotframe.so

%pre
getent passwd hotframe >/dev/null ||
  useradd --system --user-group --home-dir /var/lib/hotframe --shell /sbin/nologin hotframe

# On an upgrade the sockets stay open, so whoever connects meanwhile waits for the new daemon.
%post
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" = 1 ]; then systemctl enable --now hotframed.service; else systemctl try-restart hotframed.service; fi || :
fi

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
  systemctl disable --now %{units} || :
fi

%files
%dir /etc/hotframe
%config(noreplace) /etc/hotframe/hotframed.toml
/usr/bin/*
/usr/libexec/*
%dir /usr/lib/hotframe
/usr/lib/hotframe/runtime
/usr/lib/systemd/system/*
/usr/lib/sysusers.d/*
/usr/share/bash-completion/completions/*
%doc /usr/share/doc/hotframe
/usr/share/fish/vendor_completions.d/*
%dir /usr/share/hotframe
/usr/share/hotframe/hotframed.toml
/usr/share/hotframe/monitoring
/usr/share/hotframe/systemd
/usr/share/man/man*/*
/usr/share/zsh/site-functions/*

%files -n php-hotframe
%config(noreplace) /etc/php.d/20-hotframe.ini
/usr/lib64/php/modules/hotframe.so
%dir /usr/lib/hotframe
%dir /usr/share/hotframe
/usr/lib/hotframe/hotframe.so
/usr/share/hotframe/hotframe.stub.php
