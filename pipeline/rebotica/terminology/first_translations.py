"""The translations with which release 1 made its keys. Its stored models depend on them, so never edit them."""

_PAIRS = """
hierro=iron cobre=copper plomo=lead plata=silver oro=gold azufre=sulfur yodo=iodine yodada=iodine yoduro=iodide
flúor=fluorine fluoruro=fluoride cloruro=chloride bromuro=bromide cianuro=cyanide sulfuro=sulfide
clorhidrato=hydrochloride hidrocloruro=hydrochloride fósforo=phosphorus níquel=nickel cromo=chromium
tecnecio=technetium mercurio=mercury sódico=sodium sódica=sodium disódico=disodium potásico=potassium
potásica=potassium dipotásico=dipotassium cálcico=calcium cálcica=calcium magnésico=magnesium amónico=ammonium
ferroso=ferrous nitroso=nitrous argéntica=silver ácido=acid ácidos=acid ácida=acid graso=fatty grasos=fatty
grasa=fat azúcar=sugar almidón=starch aceite=oil agua=water activado=activated activada=activated azul=blue
verde=green rojo=red rosa=rose negro=black amarillo=yellow anticuerpo=antibody anticuerpos=antibody Ac=antibody
Ag=antigen vit=vitamin libre=free cadena=chain cadenas=chain ligera=light ligeras=light pesada=heavy pesadas=heavy
músculo=muscle liso=smooth crecimiento=growth tipo=type vacuna=vaccine tabaco=tobacco cafeína=caffeine
deshidrogenasa=dehydrogenase biliares=bile sales=salt cuerpos=body cetónicos=ketone superficie=surface
pegilado=pegylated tiroidea=thyroid tiroideas=thyroid galio=gallium seda=silk algodón=cotton acero=steel
tetánico=tetanus tetánica=tetanus botulínica=botulinum bromhidrato=hydrobromide monosódico=monosodium
monopotásico=monopotassium tinción=stain
"""
FIRST_TRANSLATIONS = tuple((spanish, english) for spanish, english in (pair.split("=") for pair in _PAIRS.split()))
