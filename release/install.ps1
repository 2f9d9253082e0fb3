# Installs cargo-cov and cargo-snap from a release, once the archive's checksum is right.
#
#   COVSNAP_INSTALL_DIR   where they go [default: cargo's bin folder]
#   COVSNAP_VERSION       another version than that of this script's release
#   COVSNAP_REPOSITORY    another address, such as a mirror's
#   COVSNAP_TARGET        another system than Windows on x86-64
#
# It is all one block, so that `Invoke-Expression` leaves nothing behind in the user's session.
& {
    $ErrorActionPreference = 'Stop'
    # The progress bar makes downloads many times slower in Windows PowerShell 5.
    $ProgressPreference = 'SilentlyContinue'

    # `release/run installers` fills these in.
    $repository=''
    $version=''

    function Get-Setting($Name, $Default) {
        $value = [Environment]::GetEnvironmentVariable($Name)
        if ($value) { $value } else { $Default }
    }

    function Save-Download($Address, $Path) {
        try {
            Invoke-WebRequest -UseBasicParsing -Uri $Address -OutFile $Path
        } catch {
            throw "cannot download ${Address}: $($_.Exception.Message)"
        }
    }

    # Downloads an archive, checks it, and unpacks it in a folder.
    function Expand-Release($Address, $Scratch) {
        $checksum = Join-Path $Scratch 'checksum'
        $archive = Join-Path $Scratch 'archive'
        Save-Download "$Address.sha256" $checksum
        Save-Download $Address $archive
        $expected = ([IO.File]::ReadAllText($checksum) -split '\s')[0]
        if ((Get-FileHash -Algorithm SHA256 -LiteralPath $archive).Hash -ne $expected) {
            throw "$Address does not match its checksum, so nothing was installed"
        }
        # Git's tar would take a drive letter for a host, so it gets no folder.
        Push-Location -LiteralPath $Scratch
        try { tar -xzf archive } finally { Pop-Location }
        if ($LASTEXITCODE -ne 0) { throw "cannot unpack $Address" }
    }

    # Copies beside the old program first, so that a failed copy leaves that whole.
    function Install-Program($Path, $Folder) {
        $destination = Join-Path $Folder (Split-Path -Leaf $Path)
        try {
            Copy-Item -LiteralPath $Path -Destination "$destination.new" -Force
            Move-Item -LiteralPath "$destination.new" -Destination $destination -Force
        } catch {
            Remove-Item -LiteralPath "$destination.new" -ErrorAction SilentlyContinue
            throw "cannot write ${destination}: $($_.Exception.Message)"
        }
    }

    $repository = (Get-Setting COVSNAP_REPOSITORY $repository).TrimEnd('/')
    $version = (Get-Setting COVSNAP_VERSION $version).TrimStart('v')
    if (-not $repository -or -not $version) {
        throw 'this copy of the installer belongs to no release; set COVSNAP_REPOSITORY and COVSNAP_VERSION'
    }
    $target = Get-Setting COVSNAP_TARGET 'x86_64-pc-windows-msvc'
    $name = "covsnap-$target"
    $suffix = if ($target -like '*-windows-*') { '.exe' } else { '' }
    $cargoHome = Get-Setting CARGO_HOME (Join-Path $HOME '.cargo')
    $folder = Get-Setting COVSNAP_INSTALL_DIR (Join-Path $cargoHome 'bin')

    $scratch = Join-Path ([IO.Path]::GetTempPath()) "covsnap-$([Guid]::NewGuid())"
    $null = New-Item -ItemType Directory -Path $scratch
    try {
        Expand-Release "$repository/releases/download/v$version/$name.tar.gz" $scratch
        $programs = foreach ($program in 'cargo-cov', 'cargo-snap') {
            $path = [IO.Path]::Combine($scratch, $name, "$program$suffix")
            if (-not (Test-Path -LiteralPath $path)) { throw "the archive has no $program, so nothing was installed" }
            $path
        }
        $null = New-Item -ItemType Directory -Path $folder -Force
        foreach ($program in $programs) { Install-Program $program $folder }
    } finally {
        Remove-Item -LiteralPath $scratch -Recurse -Force
    }
    "Installed cargo cov and cargo snap $version in $folder"
}
