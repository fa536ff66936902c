<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-eliga-project">
    <comment>ELIGA project</comment>
    <icon name="eliga"/>
    <glob pattern="*.eliga"/>
  </mime-type>
</mime-info>
